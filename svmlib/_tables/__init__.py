"""From a file to cells, and the one set of rules that says what a cell means."""
