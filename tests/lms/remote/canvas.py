"""A stand-in for Canvas, written from its API's documentation. Its files are on another port."""

import itertools
import threading

from flask import Flask, abort, jsonify, redirect, request

from tests.lms.remote.conftest import TOKEN

ASSIGNMENT = "/api/v1/courses/3/assignments/12"
DUE = "2026-12-18T10:00:00Z"
_PAGE_SIZE = 2


class Canvas:
    def __init__(self, listen):
        self.assignment = {"name": "Sum", "points_possible": 20.0, "due_at": DUE}
        self.penalty = None
        """Whether the course's late policy deducts, or None if it has never had one."""
        self.submissions, self.files, self.requests = {}, {}, []
        self.store_requests = []
        self.before, self.after = [], []
        """Functions that may answer a request in our place, before or after it is carried out."""
        self._numbers, self._lock = itertools.count(100), threading.Lock()
        self.root, self.store = listen(self._site()), listen(self._file_store())
        self.address = f"{self.root}/courses/3/assignments/12"

    def enrol(self, login, team=None, **fields):
        id = 500 + len(self.submissions)
        self.submissions[login] = {
            "user_id": id,
            "anonymous_id": f"q{id * 7:x}",
            "user": {"id": id, "name": f"{login.title()} Example", "login_id": login},
            "group": {"id": team and len(team), "name": team},
            "cached_due_date": DUE,
            "submitted_at": None,
            "entered_score": None,
            "submission_history": [],
            "submission_comments": [],
        } | fields
        return self.submissions[login]

    def hand_in(self, login, files, time="2026-12-18T09:00:00Z", **fields):
        submission = self.submissions.get(login) or self.enrol(login, **fields)
        attachments = [self._keep(name, text.encode()) for name, text in files.items()]
        version = {"submitted_at": time, "attachments": attachments}
        submission.update(version)
        submission["submission_history"].append(version)

    def marks(self):
        return {login: own["entered_score"] for login, own in self.submissions.items()}

    def comments(self, login):
        return [own["comment"] for own in self.submissions[login]["submission_comments"]]

    def sent(self):
        return [path for method, path in self.requests if method != "GET"]

    def _keep(self, name, contents):
        with self._lock:
            id = next(self._numbers)
        self.files[id] = (name, contents)
        return self._described(id)

    def _described(self, id):
        name, contents = self.files[id]
        url = f"{self.root}/files/{id}/download"
        return {"id": id, "display_name": name, "size": len(contents), "url": url}

    def _of(self, user):
        return next(own for own in self.submissions.values() if own["user_id"] == user)

    def _site(self):
        app = Flask("canvas")

        @app.before_request
        def check():
            self.requests.append((request.method, request.path))
            if request.headers.get("Authorization") != f"Bearer {TOKEN}":
                errors = jsonify(errors=[{"message": "Invalid access token."}])
                return errors, 401, {"WWW-Authenticate": 'Bearer realm="canvas-lms"'}
            return next(filter(None, (fault() for fault in self.before)), None)

        @app.after_request
        def spoil(response):
            instead = next(filter(None, (fault() for fault in self.after)), None)
            return app.make_response(instead) if instead else response

        self._add_the_assignment(app)
        self._add_the_files(app)
        return app

    def _add_the_assignment(self, app):
        @app.get(ASSIGNMENT)
        def assignment():
            return self.assignment

        @app.get("/api/v1/courses/3/late_policy")
        def late_policy():
            if self.penalty is None:
                abort(404)
            return {"late_policy": {"late_submission_deduction_enabled": self.penalty}}

        @app.get(f"{ASSIGNMENT}/submissions")
        def listing():
            first, every = int(request.args.get("page", 0)), list(self.submissions.values())
            following = f"{self.root}{request.path}?page={first + _PAGE_SIZE}"
            links = {"Link": f'<{following}>; rel="next"'} if every[first + _PAGE_SIZE :] else {}
            return every[first : first + _PAGE_SIZE], links

        @app.route(f"{ASSIGNMENT}/submissions/<int:user>", methods=["GET", "PUT"])
        def submission(user):
            own = self._of(user)
            if mark := request.form.get("submission[posted_grade]"):
                for other in self.submissions.values():
                    if other is own or (own["group"]["id"] and other["group"] == own["group"]):
                        other["entered_score"] = float(mark)
            if text := request.form.get("comment[text_comment]"):
                files = [self._described(int(request.form["comment[file_ids][]"]))]
                comments = own["submission_comments"]
                comments.append({"id": len(comments), "comment": text, "attachments": files})
            return own

    def _add_the_files(self, app):
        @app.post(f"{ASSIGNMENT}/submissions/<int:user>/comments/files")
        def begin_upload(user):
            return {"upload_url": self.store, "upload_params": {"key": request.form["name"]}}

        @app.get("/api/v1/files/<int:id>/create_success")
        def end_upload(id):
            return self._described(id)

        @app.get("/files/<int:id>/download")
        def download(id):
            return redirect(f"{self.store}/{id}")

    def _file_store(self):
        app = Flask("store")

        @app.before_request
        def note():
            self.store_requests.append(f"{request.url} {request.headers} {request.form}")

        @app.get("/<int:id>")
        def download(id):
            return self.files[id][1]

        @app.post("/")
        def upload():
            id = self._keep(request.form["key"], request.files["file"].read())["id"]
            return redirect(f"{self.root}/api/v1/files/{id}/create_success", 303)

        return app
