"""Turn a law written as plain text into XML, with links between its sections.

README.md has the details and examples. Write your code under each comment.
"""

SECTION_SIGN = "§"


# 1. Write escape(text).
#    Return text with &, < and > written the way XML needs them.


# 2. Write mark_references(text).
#    Return text with a <ref> element around every reference to a section.


# 3. Write to_xml(law).
#    Return the whole law as XML, in one string.
