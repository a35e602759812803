"""Run the lending desk of a small library.

README.md has the details and examples. Write your code under each comment.
"""

LOAN_DAYS = 14  # how long a book can be kept for free
FEE_PER_DAY = 2  # the fee for each day after that
MAX_FEE = 20  # no fee is higher than this


# 1. Write late_fee(days_kept).
#    Return the fee for a book that was kept for that many days.


# 2. Write the class Library. Library() makes a library with no books, and has these methods:
#      add_book(self, title)    puts one more copy on the shelf
#      copies(self, title)      returns the number of copies on the shelf
#      lend(self, title)        takes a copy off the shelf and returns True, or returns False if there is none
#      print_shelf(self)        prints one line for each title, in alphabetical order


# 3. Write print_receipt(title, days_kept).
#    Print the two lines of the receipt for a returned book.
