"""The steps that raise PEX and measure the result. Each reads and writes files in one folder."""
