id: node-quoted-fields
name: A CSV reader learns quoted fields
category: feature
needs: [node]
request: |
  The contact import puts data in the wrong columns when a field holds a comma. Make `parse` in csv.mjs read what
  spreadsheets write: fields in double quotes, which may hold commas, line breaks and doubled quotes; CRLF; and a byte order
  mark. It must throw if a quote is never closed. Empty lines are still skipped.
repository:
  - path: csv.mjs
    content: |
      /** The rows of a text, each a list of its fields. */
      export function parse(text) {
        return text.split('\n').filter((line) => line !== '').map((line) => line.split(','));
      }
  - path: contacts.mjs
    content: |
      import { parse } from './csv.mjs';

      export function contacts(text) {
        const [names, ...rows] = parse(text);
        return rows.map((row) => Object.fromEntries(names.map((name, at) => [name, row[at]])));
      }
hidden_tests:
  command: node csv.test.mjs
  must_print: "7 checks passed"
  files:
    - path: csv.test.mjs
      content: |
        import assert from 'node:assert/strict';
        import { contacts } from './contacts.mjs';
        import { parse } from './csv.mjs';

        assert.deepEqual(parse('a,b\n\n,c,\n'), [['a', 'b'], ['', 'c', '']]);
        assert.deepEqual(parse(''), []);
        assert.deepEqual(parse('"a,b",c'), [['a,b', 'c']]);
        assert.deepEqual(parse('"say ""hi""",""'), [['say "hi"', '']]);
        assert.deepEqual(parse('"two\n\nlines",x\r\n\r\ny,z\r\n'), [['two\n\nlines', 'x'], ['y', 'z']]);
        assert.deepEqual(contacts('\uFEFF"firm",town\r\n"Bolts, Ltd",Northport\r\n'), [{ firm: 'Bolts, Ltd', town: 'Northport' }]);
        assert.throws(() => parse('a,"b\nc'));
        console.log('7 checks passed');
reference:
  patch: |
    --- a/csv.mjs
    +++ b/csv.mjs
    @@ -1,4 +1,17 @@
     /** The rows of a text, each a list of its fields. */
     export function parse(text) {
    -  return text.split('\n').filter((line) => line !== '').map((line) => line.split(','));
    +  const field = /(?:"((?:[^"]|"")*)"|(?!")([^,\r\n]*))(,|\r?\n|$)/y;
    +  field.lastIndex = text.startsWith('\uFEFF') ? 1 : 0;
    +  const rows = [];
    +  let row = [];
    +  while (field.lastIndex < text.length || row.length > 0) {
    +    const match = field.exec(text);
    +    if (!match) throw new Error(`row ${rows.length + 1} has a broken quote`);
    +    const [, quoted, plain, end] = match;
    +    row.push(plain ?? quoted.replaceAll('""', '"'));
    +    if (end === ',') continue;
    +    if (row.length > 1 || plain !== '') rows.push(row);
    +    row = [];
    +  }
    +  return rows;
     }
