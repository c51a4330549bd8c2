id: python-monthly-renewals
name: Renewals break at a month's end
category: dates
needs: [python3]
request: |
  `renewals` crashes for a subscription that starts on 31 January, and for any that runs through December. Make it follow
  the rule in README.md.
repository:
  - path: .gitignore
    content: |
      __pycache__/
  - path: README.md
    content: |
      # Renewals

      A subscription renews each month on the day of the month on which it started. In a month that has no such day, it renews
      on the last day. That does not move later renewals.
  - path: renewals.py
    content: |
      from datetime import date


      def add_months(day, months):
          month = day.month + months
          return date(day.year + month // 12, month % 12, day.day)


      def renewals(start, count):
          """The first `count` renewals after `start`."""
          days = []
          for _ in range(count):
              start = add_months(start, 1)
              days.append(start)
          return days
hidden_tests:
  command: python3 test_renewals.py
  must_print: "Ran 4 tests"
  files:
    - path: test_renewals.py
      content: |
        import unittest
        from datetime import date

        from renewals import renewals


        def days(start, count):
            return [day.isoformat() for day in renewals(date.fromisoformat(start), count)]


        class Renewals(unittest.TestCase):
            def test_through_december(self):
                self.assertEqual(days("2030-10-15", 3), ["2030-11-15", "2030-12-15", "2031-01-15"])

            def test_a_short_month_moves_no_later_renewal(self):
                self.assertEqual(days("2031-01-31", 3), ["2031-02-28", "2031-03-31", "2031-04-30"])

            def test_leap_years(self):
                self.assertEqual(days("2032-01-30", 1) + days("2100-01-30", 1), ["2032-02-29", "2100-02-28"])

            def test_several_years(self):
                self.assertEqual(days("2032-02-29", 48)[-1], "2036-02-29")


        unittest.main()
reference:
  patch: |
    --- a/renewals.py
    +++ b/renewals.py
    @@ -1,15 +1,12 @@
    +from calendar import monthrange
     from datetime import date


     def add_months(day, months):
    -    month = day.month + months
    -    return date(day.year + month // 12, month % 12, day.day)
    +    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    +    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


     def renewals(start, count):
         """The first `count` renewals after `start`."""
    -    days = []
    -    for _ in range(count):
    -        start = add_months(start, 1)
    -        days.append(start)
    -    return days
    +    return [add_months(start, months) for months in range(1, count + 1)]
