import threading

from grader.sandbox.watchdog import watching


def test_only_a_wait_that_is_overdue_is_interrupted():
    ended, patient, overdue = (threading.Event() for _ in range(3))
    with watching(0.5, ended.set):
        pass
    with watching(600, patient.set), watching(0.5, overdue.set):
        assert overdue.wait(60)
    assert (ended.is_set(), patient.is_set()) == (False, False)
