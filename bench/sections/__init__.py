"""Each module here is a section, named as its file. It has:

- a docstring, whose first line goes into the help;
- `POSITION`, its place in the table;
- `measure(bench)`, which yields rows, and raises if a reply is wrong;
- `BY_DEFAULT = False`, if it runs only when it is named.
"""
