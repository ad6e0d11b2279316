"""Plans, schedules and stores runs. It never sees the answers.

- `job.py`: a job, which builds one program and runs it on some cases. Start here.
- `call_script.py`: runs in the sandbox, to call a function of a Python program.
- `pool.py`: runs jobs side by side on this machine.
- `job_queue.py`: the scheduler, which gives jobs to workers and retries after faults.
- `cluster.py`: runs jobs on a Dask cluster instead.
- `store.py`: keeps finished runs in `runs.sqlite`.
- `trials.py`: tries recipes on a program that does not take its input as the handout says.
"""
