id: python-split-a-bill
name: Shares of a bill lose cents
category: arithmetic
needs: [python3]
request: |
  Splitting 100 cents between three people gives 33, 33 and 33, so a cent is lost. Make `split` in billing/shares.py do
  all that its docstring promises.
repository:
  - path: .gitignore
    content: |
      __pycache__/
  - path: billing/shares.py
    content: |
      def split(cents, weights):
          """Divide an amount in proportion to whole weights.

          The shares are whole cents and add up to the amount. Cents that are left over go to the shares that lost most by
          rounding down, and among equals to the earlier. A refund is split as the same charge would be, with the signs
          turned. Raises ValueError if the weights add up to 0.
          """
          total = sum(weights)
          return [int(cents * weight / total) for weight in weights]
  - path: billing/receipt.py
    content: |
      from billing.shares import split


      def lines(cents, seats):
          return [f"seat {seat}: {share}" for seat, share in enumerate(split(cents, [1] * seats), 1)]
hidden_tests:
  command: python3 test_shares.py
  must_print: "Ran 5 tests"
  files:
    - path: test_shares.py
      content: |
        import unittest

        from billing.receipt import lines
        from billing.shares import split


        class Shares(unittest.TestCase):
            def test_the_earlier_of_equals_gets_the_cent(self):
                self.assertEqual(lines(100, 3), ["seat 1: 34", "seat 2: 33", "seat 3: 33"])

            def test_the_largest_loss_gets_the_cent(self):
                self.assertEqual(split(10, [3, 0, 1, 2]), [5, 0, 2, 3])

            def test_a_refund_mirrors_the_charge(self):
                self.assertEqual(split(-100, [1, 1, 1]), [-34, -33, -33])

            def test_a_large_amount_is_exact(self):
                self.assertEqual(split(10**18 + 3, [1, 1]), [5 * 10**17 + 2, 5 * 10**17 + 1])

            def test_no_weight(self):
                for weights in ([], [0, 0]):
                    self.assertRaises(ValueError, split, 5, weights)


        unittest.main()
reference:
  patch: |
    --- a/billing/shares.py
    +++ b/billing/shares.py
    @@ -7,3 +7,11 @@ def split(cents, weights):
         """
         total = sum(weights)
    -    return [int(cents * weight / total) for weight in weights]
    +    if total == 0:
    +        raise ValueError("the weights add up to 0")
    +    if cents < 0:
    +        return [-share for share in split(-cents, weights)]
    +    shares = [cents * weight // total for weight in weights]
    +    by_loss = sorted(range(len(weights)), key=lambda at: -(cents * weights[at] % total))
    +    for at in by_loss[: cents - sum(shares)]:
    +        shares[at] += 1
    +    return shares
