<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="three-digits.ada" tests="1" failures="1" errors="0" skipped="0"><properties><property name="score" value="0.75/1" /></properties><testcase classname="three-digits.ada" name="example/D"><failure type="wrong" message="The marker decided: The answer is written in the source" /></testcase></testsuite>
<testsuite name="three-digits.bob" tests="1" failures="1" errors="0" skipped="0"><properties><property name="score" value="0.48/1" /></properties><testcase classname="three-digits.bob" name="example/D"><failure type="wrong" message="The second line, the expanded states, is missing. Every search needs it." /></testcase></testsuite>
</testsuites>
