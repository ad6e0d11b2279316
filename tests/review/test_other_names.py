"""The app keeps the decisions that a file has under another of a student's names."""

from tests.support import results, write


def test_a_decision_under_another_spelling_survives_a_save_in_the_app(serve):
    write(".", {"overrides.yaml": "three-digits: {ADA: {items: {report: {score: 6}}}}"})
    server = serve("--marker", "ann")
    status, page = server.decide("item", "Ada", {"score": "2"}, item="style")
    assert (status, "The mark is now 10/10" in page) == (200, True)
    server.stop()
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("marked", 10)
