"""Shows the staff how the uploads are going, and lets a coordinator release the marks."""

from flask import Blueprint, redirect, url_for
from werkzeug import Response

from grader.lms.people import Role
from grader.model.questions import WHOLE_ASSIGNMENT, Proposal
from grader.review.access import needs
from grader.review.deciding import decide_and_tell, entry_without
from grader.review.site import chosen_review, my_file, render, typed
from grader.review.students.side import side

pages = Blueprint("uploads", __name__)
forms = Blueprint("release", __name__)


@pages.get("/uploads")
@needs(Role.MARKER)
def index() -> str:
    return render("uploads.html", classroom=side().classroom, workshop=side().workshop)


@forms.post("/release")
@needs(Role.COORDINATOR)
def release() -> Response:
    """Release an assignment's marks, or take back a release that was made on the site."""
    review = chosen_review()
    earlier = [decision.id for decision in side().classroom.releases(review.name)]
    if typed("take_back") and earlier:
        entry = entry_without(review, WHOLE_ASSIGNMENT, "", earlier)
        decide_and_tell(review, {WHOLE_ASSIGNMENT: entry}, "Taking back the release")
    elif not typed("take_back") and not earlier:
        new = Proposal("release", "", {"reason": "Released on the site."})
        entry = review.entry_with(my_file(review), WHOLE_ASSIGNMENT, "", [new])
        decide_and_tell(review, {WHOLE_ASSIGNMENT: entry}, "The release")
    return redirect(url_for("uploads.index"), 303)
