"""Tests the tests: changes the code in small ways, and shows the changes that no test notices."""
