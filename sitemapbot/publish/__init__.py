"""On close: verdicts, dates, the guard, files, IndexNow."""
