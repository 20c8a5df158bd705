"""What every feature stands on: settings, the database, jobs, errors, events and blobs."""
