"""Run the lending desk of a small library."""

LOAN_DAYS = 14  # how long a book can be kept for free
FEE_PER_DAY = 2  # the fee for each day after that
MAX_FEE = 20  # no fee is higher than this


def late_fee(days_kept):
    """Return the fee for a book that was kept for that many days."""
    days_late = max(days_kept - LOAN_DAYS, 0)
    return min(days_late * FEE_PER_DAY, MAX_FEE)


class Library:
    """Keeps count of the copies of each title that are on the shelf."""

    def __init__(self):
        self.shelf = {}

    def add_book(self, title):
        self.shelf[title] = self.copies(title) + 1

    def copies(self, title):
        return self.shelf.get(title, 0)

    def lend(self, title):
        if self.copies(title) == 0:
            return False
        self.shelf[title] -= 1
        return True

    def print_shelf(self):
        if len(self.shelf) == 0:
            print("No books yet.")
        for title in sorted(self.shelf):
            if self.shelf[title] == 0:
                print(f"{title}: all lent out")
            else:
                print(f"{title}: {self.shelf[title]}")


def print_receipt(title, days_kept):
    """Print the receipt for a returned book."""
    print(f"Returned: {title}")
    fee = late_fee(days_kept)
    if fee == 0:
        print("On time. Thank you!")
    else:
        print(f"Late fee: {fee}")
