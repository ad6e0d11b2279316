<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="double.ada" tests="2" failures="0" errors="0" skipped="0"><properties><property name="score" value="3.8/4" /></properties><testcase classname="double.ada" name="1" /><testcase classname="double.ada" name="2" /></testsuite>
<testsuite name="double.bob" tests="2" failures="2" errors="0" skipped="0"><properties><property name="score" value="0/4" /></properties><testcase classname="double.bob" name="1"><failure type="wrong" message="The answer is not right.">yours     0
reference 2</failure></testcase><testcase classname="double.bob" name="2"><failure type="wrong" message="The answer is not right.">yours     0
reference 4</failure></testcase></testsuite>
<testsuite name="double.cy" tests="2" failures="0" errors="0" skipped="0"><properties><property name="score" value="2/4" /></properties><testcase classname="double.cy" name="1" /><testcase classname="double.cy" name="2" /></testsuite>
<testsuite name="double.dee" tests="2" failures="0" errors="0" skipped="0"><properties><property name="score" value="1.8/4" /></properties><testcase classname="double.dee" name="1" /><testcase classname="double.dee" name="2" /></testsuite>
<testsuite name="double.eve" tests="3" failures="0" errors="0" skipped="1"><properties><property name="score" value="0/4" /></properties><testcase classname="double.eve" name="1" /><testcase classname="double.eve" name="2" /><testcase classname="double.eve" name="submission"><skipped type="review" message="The submission has changed since the marker's decision about it.">overrides.yaml:18: remove mark, or confirm it by rewording its reason.</skipped></testcase></testsuite>
<testsuite name="eight-puzzle.Group-1" tests="1" failures="0" errors="0" skipped="0"><properties><property name="score" value="1/1" /></properties><testcase classname="eight-puzzle.Group-1" name="near/h3" /></testsuite>
</testsuites>
