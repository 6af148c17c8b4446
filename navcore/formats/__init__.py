"""Readers of the files that users bring. Each raises InputError naming the file, the record and the cause."""
