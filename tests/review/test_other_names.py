"""The app keeps the decisions that a file has under another of a student's names."""

from tests.support import results, write


def test_a_decision_under_another_spelling_survives_a_save_in_the_app(serve):
    write(".", {"overrides.yaml": "three-digits: {ADA: {items: {report: {score: 6}}}}"})
    server = serve("--marker", "ann")
    status, page = server.decide("item", "Ada", {"score": "2"}, item="style")
    assert (status, "The mark is now 10/10" in page) == (200, True)
    server.stop()
    assert (results()["ada"]["status"], results()["ada"]["score"]) == ("marked", 10)


def test_a_decision_about_nobody_is_not_taken_as_marked(serve, grader):
    decision = "three-digits: {adda: {mark: {score: 1, reason: Copied}}}"
    write(".", {"overrides.yaml": decision, "roster.csv": "id,name\nada,Ada"})
    server = serve("--marker", "ann")
    server.decide("item", "ada", {"score": "2"}, item="style")
    server.stop()
    refused = grader("gradebook", "roster.csv", "--out", "out.csv")
    assert (refused.exit_code, "last change to overrides.yaml" in refused.output) == (2, True)
