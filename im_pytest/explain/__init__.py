"""Turns what happened in a test into sentences for a beginner.

testfile and recorder note what a test does, and failures is the way in when one fails. To explain more, add a
function or a row to the list at the end of one of these:

    readers        a shape of assert          subjects       a way that a result reaches an assert
    differences    a kind of value            causes         a reason for a wrong result
    advice         an exception               syntax_fixes   a syntax error
"""
