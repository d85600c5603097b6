"""Many files: finding them, planning their outputs, and running them on an executor."""
