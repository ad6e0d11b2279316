"""Replays what a real Moodle 5.0.6 answered, on a site in Indonesian with a made-up class.

Each line of moodle.jsonl has a request's key and its replies, which are given in order. The last
is repeated. Only the site's address, a draft area's id and the hash in our page's name are changed.
"""

import json
import re
import threading
from collections import Counter
from pathlib import Path

from flask import Flask, request

from tests.lms.remote.conftest import TOKEN

STUDENTS_TOKEN = "made-up-token-of-a-student"
RECORDING = Path(__file__).with_suffix(".jsonl")

_PAGE = re.compile(r"feedback-[0-9a-f]{8}\.html")
_IDS = ("wsfunction", "cmid", "assignid", "assignmentid", "assignmentids[0]", "userid")


def key_of(path, form, sender, saves):
    """Return what a reply depends on. `saves` counts the grades saved so far for each student."""
    key = [sender, path, *(str(form[name]) for name in _IDS if name in form)]
    if form.get("wsfunction") == "mod_assign_get_submission_status":
        key.append(f"after {saves[str(form['assignid']), str(form['userid'])]} saves")
    return " ".join(key)


class Moodle:
    def __init__(self, listen):
        self._replies = dict(map(json.loads, RECORDING.read_text("utf-8").splitlines()))
        self._saves, self._lock = Counter(), threading.Lock()
        self._drafts, self._pages = [], {}
        self.saved, self.paths = [], []
        """Each form that saved a grade, with its files; and each path that was asked for."""
        app = Flask("moodle")
        app.add_url_rule("/<path:path>", view_func=self._answer, methods=["POST"])
        self.root = listen(app)

    def address(self, id):
        return f"{self.root}/mod/assign/view.php?id={id}&action=grading"

    def change_setting(self, name, value):
        """Give a setting another value in every reply that reports it."""
        pattern, text = rf'(?<="{name}":)("[^"]*"|-?\d+)', json.dumps(value)
        for replies in self._replies.values():
            replies[:] = [re.sub(pattern, text, reply) for reply in replies]

    def _answer(self, path):
        form = request.form.to_dict()
        token = form.get("wstoken") or form["token"]
        sender = {TOKEN: "teacher", STUDENTS_TOKEN: "student"}.get(token, "stranger")
        with self._lock:
            self.paths.append(path)
            replies = self._replies[key_of(f"/{path}", form, sender, self._saves)]
            reply = replies.pop(0) if replies[1:] else replies[0]
            if request.files:
                return [json.loads(reply)[0] | {"itemid": self._upload(int(form["itemid"]))}]
            if form.get("wsfunction") == "mod_assign_save_grade":
                self._save(form)
            page = self._pages.get((form.get("assignid"), form.get("userid")), "")
        return _PAGE.sub(page, reply).replace("{root}", self.root)

    def _upload(self, draft):
        if not draft:
            self._drafts.append({})
        draft, file = draft or len(self._drafts), request.files["file"]
        self._drafts[draft - 1][file.filename] = file.read()
        return draft

    def _save(self, form):
        student = (form["assignmentid"], form["userid"])
        files = self._drafts[int(form["plugindata[files_filemanager]"]) - 1]
        self._saves[student] += 1
        self._pages[student] = next(filter(_PAGE.match, files))
        self.saved.append((form, files))
