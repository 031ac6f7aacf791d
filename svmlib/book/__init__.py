"""What serves only the book: figures, exercise checks, linear learners and table reading."""
