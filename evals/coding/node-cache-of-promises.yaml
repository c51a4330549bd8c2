id: node-cache-of-promises
name: A cache loads twice, and can undo its own invalidation
category: concurrency
needs: [node]
request: |
  Two calls of `get` for one key at the same moment both hit the backend. And a value that was being loaded while `forget`
  was called still ends up in the cache. Fix both in cache.mjs. A load that fails must not be remembered.
repository:
  - path: cache.mjs
    content: |
      /** Remembers what the async function `load` gives for each key. */
      export function createCache(load) {
        const entries = new Map();
        return {
          async get(key) {
            if (!entries.get(key)) entries.set(key, await load(key));
            return entries.get(key);
          },
          forget(key) {
            entries.delete(key);
          },
        };
      }
hidden_tests:
  command: node cache.test.mjs
  must_print: "4 scenarios passed"
  files:
    - path: cache.test.mjs
      content: |
        import assert from 'node:assert/strict';
        import { createCache } from './cache.mjs';

        const turn = () => new Promise((resolve) => setImmediate(resolve));

        async function scenario(check) {
          const loads = [];
          const cache = createCache(() => new Promise((resolve, reject) => loads.push({ resolve, reject })));
          const ask = async () => {
            const answer = cache.get('key').catch((error) => error.message);
            await turn();
            return { answer };
          };
          await check(ask, loads, cache);
        }

        await scenario(async (ask, loads) => {
          const [first, second] = [await ask(), await ask()];
          assert.equal(loads.length, 1, 'callers share a load');
          loads[0].resolve(0);
          assert.deepEqual([await first.answer, await second.answer], [0, 0]);
          await ask();
          assert.equal(loads.length, 1, '0 is a value too');
        });

        await scenario(async (ask, loads) => {
          const first = await ask();
          loads[0].reject(new Error('down'));
          assert.equal(await first.answer, 'down');
          await ask();
          assert.equal(loads.length, 2, 'a failure is not remembered');
        });

        for (const ending of ['resolve', 'reject']) {
          await scenario(async (ask, loads, cache) => {
            const old = await ask();
            cache.forget('key');
            await ask();
            loads[1].resolve('new');
            await turn();
            loads[0][ending](new Error('old'));
            await old.answer;
            const last = await ask();
            assert.equal(loads.length, 2, 'a forgotten load does not evict a newer one');
            assert.equal(await last.answer, 'new');
          });
        }
        console.log('4 scenarios passed');
reference:
  patch: |
    --- a/cache.mjs
    +++ b/cache.mjs
    @@ -4,5 +4,9 @@ export function createCache(load) {
       return {
         async get(key) {
    -      if (!entries.get(key)) entries.set(key, await load(key));
    +      if (!entries.has(key)) {
    +        const loading = load(key);
    +        entries.set(key, loading);
    +        loading.catch(() => entries.get(key) === loading && entries.delete(key));
    +      }
           return entries.get(key);
         },
