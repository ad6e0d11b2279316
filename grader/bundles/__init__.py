"""The files that carry a course elsewhere: the students' kit and the Gradescope zip."""
