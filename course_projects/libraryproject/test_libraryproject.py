import pytest

from im_pytest import requires


@pytest.fixture
def library(module):
    """A new library with two copies of Emma and one of Dracula, for each test that asks for it."""
    library = module.Library()
    for title in ["Emma", "Dracula", "Emma"]:
        library.add_book(title)
    return library


@requires.late_fee
@pytest.mark.hint("A book kept for 14 days or fewer costs nothing.")
@pytest.mark.parametrize("days", [0, 13, 14])
def test_late_fee_on_time(module, days):
    assert module.late_fee(days) == 0


@requires.late_fee
@pytest.mark.parametrize(("days", "fee"), [(15, 2), (16, 4), (23, 18)])
def test_late_fee_per_day(module, days, fee):
    assert module.late_fee(days) == fee


@requires.late_fee
@pytest.mark.hint("No fee is higher than MAX_FEE.")
@pytest.mark.parametrize("days", [24, 25, 365])
def test_late_fee_maximum(module, days):
    assert module.late_fee(days) == 20


@requires.Library
@pytest.mark.points(2)
def test_library_counts_copies(library):
    assert library.copies("Emma") == 2
    assert library.copies("Dracula") == 1
    assert library.copies("Ulysses") == 0


@requires.Library
@pytest.mark.hint("Make the dict inside __init__, so that each library gets its own.")
def test_library_has_its_own_books(module):
    first = module.Library()
    first.add_book("Emma")
    second = module.Library()
    assert second.copies("Emma") == 0
    assert first.copies("Emma") == 1


@requires.Library
@pytest.mark.points(2)
def test_library_lends_one_copy(library):
    assert library.lend("Emma") is True
    assert library.copies("Emma") == 1
    assert library.copies("Dracula") == 1


@requires.Library
def test_library_lends_last_copy_once(library):
    assert library.lend("Dracula") is True
    assert library.lend("Dracula") is False
    assert library.copies("Dracula") == 0
    library.add_book("Dracula")
    assert library.lend("Dracula") is True


@requires.Library
def test_library_cannot_lend_unknown_title(library):
    assert library.lend("Ulysses") is False
    assert library.copies("Ulysses") == 0


@requires.Library
@pytest.mark.points(2)
def test_library_prints_shelf_in_order(library, capsys):
    library.add_book("Ivanhoe")
    library.print_shelf()
    assert capsys.readouterr().out == "Dracula: 1\nEmma: 2\nIvanhoe: 1\n"


@requires.Library
def test_library_prints_lent_out_titles(library, capsys):
    for title in ["Dracula", "Emma", "Emma"]:
        library.lend(title)
    library.print_shelf()
    assert capsys.readouterr().out == "Dracula: all lent out\nEmma: all lent out\n"


@requires.Library
@pytest.mark.hint("Only add_book puts a title on the list, and only print_shelf prints.")
def test_library_prints_no_books(module, capsys):
    library = module.Library()
    library.copies("Ulysses")
    library.lend("Ulysses")
    library.print_shelf()
    assert capsys.readouterr().out == "No books yet.\n"


@requires("print_receipt", "late_fee")
@pytest.mark.parametrize("days", [0, 14])
def test_print_receipt_on_time(module, capsys, days):
    module.print_receipt("Emma", days)
    assert capsys.readouterr().out == "Returned: Emma\nOn time. Thank you!\n"


@requires("print_receipt", "late_fee")
@pytest.mark.parametrize(("days", "fee"), [(15, 2), (40, 20)])
def test_print_receipt_late(module, capsys, days, fee):
    module.print_receipt("Dracula", days)
    assert capsys.readouterr().out == f"Returned: Dracula\nLate fee: {fee}\n"
