"""The plug-ins. Each is a folder that imports only `grader.api` from the grader."""
