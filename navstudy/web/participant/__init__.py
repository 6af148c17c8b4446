"""What participants reach. Nothing here may reveal a goal, a reference path, a label, a score or a condition."""
