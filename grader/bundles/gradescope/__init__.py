"""An autograder to upload to Gradescope.

- `builder.py`: builds the zip, on the marker's machine.
- `setup.sh` and `run_autograder`: the scripts that Gradescope calls.
- `main.py`: marks one submission inside Gradescope.
- `driver.py`: runs that submission's cases within the platform's time and memory.
- `installing.py`: installs an optional language when a submission needs it.
- `budget.py`: divides up that time and memory.
- `report.py`: writes the result in Gradescope's format.
"""
