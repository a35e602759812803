"""Mark a language model's answers.

README.md has the details and examples. Write your code under each comment.
"""

# 1. Write extract_answer(reply).
#    Return what follows ANSWER: on the last line that starts with it, or None if no line does.


# 2. Write is_correct(reply, target).
#    Return whether the reply's answer is target. Ignore case, commas and full stops at the end.


# 3. Write answer_scorer().
#    Return an Inspect scorer that uses your two functions. Check it with --runslow.
