"""A course with two assignments, reports, late work and a team of markers. Everyone is made up."""

from tests.assignments.three_digits.planted import planted
from tests.reports.sample_pdfs import report_pdf
from tests.support import RIGHT_PYTHON, TWO_RUNS, write

RUN = "run submissions/{0} --assignment {0} --times {0}.csv --sandbox bubblewrap"
RUNS = [[*RUN.format(name).split(), "--config", "config.yaml"] for name in ("sum", "three-digits")]
INVITE = ("invite", "--url", "http://127.0.0.1:8000")

CONFIG = """\
term:
  weights: {three-digits: 40, sum: 60}
  late_days: 2
assignments:
  three-digits:
    line_hints: false
    deadline: 2027-03-12 23:59
    time_zone: UTC
    items:
      report:
        points: 6
        levels:
          Clear: {points: 6, text: It compares all six strategies.}
          Thin: {points: 3, text: 'It describes the strategies, and compares none.'}
        comments:
          no-table: {points: -1, text: There is no table of results.}
      style: 2
  sum:
    main: Sum
    reference: ref.py
    deadline: 2027-04-16 23:59
    time_zone: UTC
    items:
      report: {points: 8, levels: {Full: 8, Half: 4}}
"""
PEOPLE = """\
id,name,email,role,team,section
ada,Ada Ash,ada@example.org,student,,T1
ben,Ben Birch,ben@example.org,student,,T2
cy,Cy Cedar,cy@example.org,student,,T1
dee,Dee Dale,dee@example.org,student,,T2
eli,Eli Elm,eli@example.org,student,,T1
raj,Raj Roy,raj@example.org,marker,,T1
mei,Mei Moss,mei@example.org,marker,,T2
ann,Ann Orr,ann@example.org,coordinator,,
"""
# Dee is two days late for each assignment, and has two free days for the whole term.
TIMES = {
    "three-digits.csv": "id,submitted_at\ndee,2027-03-14 10:00\n",
    "sum.csv": "id,submitted_at\ndee,2027-04-18 10:00\n",
}
SUM = "print(sum(map(int, input().split())))\n"
BROKEN = RIGHT_PYTHON.replace("    return", "    return return", 1)


def lay_out(folder):
    programs = {"ada": RIGHT_PYTHON, "ben": planted("tie-order"), "cy": BROKEN, "dee": RIGHT_PYTHON}
    files = {
        "config.yaml": CONFIG,
        "people.csv": PEOPLE,
        **TIMES,
        "ref.py": SUM,
        "testcases/a.yaml": TWO_RUNS,
        "testcases/sum/small.in": "1 2\n",
        "testcases/sum/large.in": "100 200\n",
    }
    for id, program in programs.items():
        files[f"submissions/three-digits/{id}/ThreeDigits.py"] = program
        files[f"submissions/three-digits/{id}/report.pdf"] = report_pdf(f"Six searches, by {id}")
        files[f"submissions/sum/{id}/Sum.py"] = SUM
        files[f"submissions/sum/{id}/report.pdf"] = report_pdf(f"Adding up, by {id}", pages=1)
    files["submissions/sum/cy/report.pdf"] = b"%PDF-1.4\nThe upload was cut short"
    return write(folder, files)
