"""The marker's web app. It turns clicks into decisions, in the files that `grader run` reads."""
