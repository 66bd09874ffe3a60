"""The file formats, read and written, and where they are kept."""
