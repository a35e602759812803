"""Commands for writing a course: start a project, and make the students' copies."""
