"""What notify keeps on disk: one SQLite file, and a folder of evidence clips."""
