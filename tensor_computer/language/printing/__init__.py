"""Trees as code that a person would write: Python, C, SQL and spreadsheet formulas.

    Type      Python                 C                          SQL                 Formula
    integer   int                    int64_t, or unsigned       exact to 64 bits    exact to 15 digits
    decimal   Decimal                a scaled integer           exact to 15 digits  exact to 15 digits
    date      date, or ISO text      a day number               ISO text            from March 1900 on
    boolean   bool                   bool                       1, or a yes word    the table's word for yes
    category  str, in any case       as the table spells it     in any case         in any case
    text      str                    const char *, in UTF-8     text                text
    list      list                   a pointer and a length     none                none

SQL and formulas both refuse `is_prime`, counting bits, and reversing or striding text; SQL also `gcd`, binomials and
title case, and formulas `is_letter`. A spreadsheet's `BITAND`, `BITOR` and `BITXOR` give an error on a negative number.
C leaves overflow to `-ftrapv`, and has no `main` if an argument is a list of text or of lists.
"""
