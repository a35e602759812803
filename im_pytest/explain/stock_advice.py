"""Advice that follows from an exception's message alone. The first row that fits is used."""

# Each group in a pattern is the name of a type.
BY_MESSAGE: tuple[tuple[type[BaseException], str, str], ...] = (
    (
        IndexError,
        "pop index",
        "pop() takes a position, and this one is past the end. remove() takes a value.",
    ),
    (IndexError, "pop from empty", "The list is already empty, so there is nothing to pop."),
    (
        IndexError,
        "index out of range|out of bounds",
        "The code asks for a position past the end. Indexes start at 0, so the last is the length minus 1.",
    ),
    (KeyError, "empty", "It is already empty, so there is nothing to take from it."),
    (KeyError, "", "The key or item that this line asks for is not there."),
    (
        ZeroDivisionError,
        "division|modulo",
        "The number that it divides by is 0 here. Deal with that case before dividing.",
    ),
    (
        TypeError,
        r"unsupported operand type\(s\) for .*: '(\w+)' and '(\w+)'",
        "Python cannot combine {0} and {1} in this way.",
    ),
    (
        TypeError,
        r"can only concatenate (\w+) \(not \"(\w+)\"\)",
        "+ can join {0} only to another one, not to {1}.",
    ),
    (
        TypeError,
        r"not supported between instances of '(\w+)' and '(\w+)'",
        "Python cannot compare {0} with {1}.",
    ),
    (
        TypeError,
        r"cannot unpack non-iterable (\w+)",
        "There are several names to fill, but only {0} to fill them from.",
    ),
    (
        TypeError,
        r"'(\w+)' (?:object )?is not iterable",
        "This needs something with items, such as a list, but gets {0}.",
    ),
    (TypeError, r"'(\w+)' object is not subscriptable", "[ ] is used on {0}, which has no numbered items."),
    (TypeError, r"object of type '(\w+)' has no len", "len() is given {0}, which has no length."),
    (
        TypeError,
        r"'(\w+)' object does(?: not|n't) support item",
        "The code changes part of {0}, which cannot be changed. Build a new one.",
    ),
    (
        TypeError,
        r"indices must be integers.*not '?float",
        "An index must be a whole number. Divide with // in place of /.",
    ),
    (
        TypeError,
        r"indices must be integers.*not '?(\w+)",
        "An index must be a whole number, but this one is {0}.",
    ),
    (
        TypeError,
        "'float' object cannot be interpreted",
        "This needs a whole number. Divide with // in place of /, or use int().",
    ),
    (
        TypeError,
        r"'(\w+)' object cannot be interpreted as an integer",
        "This needs a whole number but gets {0}.",
    ),
    (TypeError, r"unhashable type: '(\w+)'", "A key of a dictionary, or an item of a set, cannot be {0}."),
    (TypeError, r"'(\w+)' object is not callable", "There is ( ) after {0}, which is not a function."),
    (
        TypeError,
        r"expected str instance, (\w+) found",
        "join() needs strings but gets {0}. Use str() on each item.",
    ),
    (TypeError, "", "A value on this line is of another kind than the code expects."),
    (
        ValueError,
        "invalid literal for int|could not convert string",
        "That text is not a number, so it cannot be turned into one.",
    ),
    (ValueError, "closed file", "The file has been closed by now. Use it inside its with block."),
    (ValueError, "values to unpack", "The number of names on the left differs from the number of values."),
    (ValueError, "", "A function on this line is given a value that it cannot work with."),
    (
        RuntimeError,
        "changed size during iteration",
        "The loop adds or removes items in what it loops over. Loop over a copy.",
    ),
    (
        FileNotFoundError,
        "",
        "There is no such file in the working folder. Check its name, and where it is saved.",
    ),
    (ModuleNotFoundError, r"\.py'", "Leave .py out of an import."),
    (
        ModuleNotFoundError,
        "",
        "That module is not installed, and there is no such file here. Check its spelling.",
    ),
    (
        ImportError,
        "circular import",
        "This file and that module import each other. Does your file have the name of a library?",
    ),
    (ImportError, "cannot import name", "That module has nothing of this name. Check its spelling."),
    (
        UnicodeDecodeError,
        "",
        "The file is not in the encoding it is read with. Give open() the right encoding=.",
    ),
    (AssertionError, "", "The assert on this line of your own code does not hold."),
    (MemoryError, "", "It asks for more memory than there is."),
    (StopIteration, "", "next() is called when there are no items left."),
    (OverflowError, "", "The number has become too large."),
)
