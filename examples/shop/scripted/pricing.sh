# A scripted Worker. Its first version passes every check but is wrong. It mends that once its prompt holds the finding.
set -e
if grep -q 'a negative total'; then
  sed -i 's/return CODES.get(code, 0)/return min(CODES.get(code, 0), cents)/' pricing/prices.py
  echo "Scripted: a discount is now at most the subtotal."
  exit
fi
cat >> pricing/prices.py <<'END'


CODES = {"FIVE": 500}


def discount(code, cents):
    return CODES.get(code, 0)
END
echo "Scripted: added discount()."
