id: python-settings-leak
name: One tenant's settings leak into the next
category: shared_state
needs: [python3]
request: |
  After the settings of one tenant have been loaded, the next tenant gets them too: `load({})` returns the mail port of
  the tenant before it. Changing a loaded value, as `enable` does, leaks in the same way. Each call of `load` must give
  settings that share nothing with the defaults, with its argument or with another call's.
repository:
  - path: .gitignore
    content: |
      __pycache__/
  - path: app/defaults.py
    content: |
      DEFAULTS = {"mail": {"port": 25, "tls": {"enabled": False}}, "features": ["search"], "language": "en"}
  - path: app/merge.py
    content: |
      def merge(base, extra):
          """`base` with `extra` on top. Maps are merged key by key, and anything else is replaced."""
          merged = dict(base)
          for key, value in extra.items():
              if isinstance(value, dict) and isinstance(merged.get(key), dict):
                  merged[key].update(merge(merged[key], value))
              else:
                  merged[key] = value
          return merged
  - path: app/settings.py
    content: |
      from app.defaults import DEFAULTS
      from app.merge import merge


      def load(overrides):
          return merge(DEFAULTS, overrides)


      def enable(settings, feature):
          settings["features"].append(feature)
hidden_tests:
  command: python3 test_settings.py
  must_print: "Ran 4 tests"
  files:
    - path: test_settings.py
      content: |
        import unittest

        from app.settings import enable, load


        class Settings(unittest.TestCase):
            def test_an_override_stays_with_its_tenant(self):
                first = load({"mail": {"tls": {"enabled": True}}})
                self.assertEqual(first["mail"], {"port": 25, "tls": {"enabled": True}})
                self.assertFalse(load({})["mail"]["tls"]["enabled"])

            def test_a_later_change_stays_with_its_tenant(self):
                enable(load({}), "export")
                self.assertEqual(load({})["features"], ["search"])

            def test_the_argument_is_not_shared(self):
                overrides = {"features": ["maps"]}
                enable(load(overrides), "export")
                self.assertEqual(overrides, {"features": ["maps"]})

            def test_a_map_can_be_replaced(self):
                self.assertIsNone(load({"mail": None})["mail"])


        unittest.main()
reference:
  patch: |
    --- a/app/merge.py
    +++ b/app/merge.py
    @@ -1,9 +1,12 @@
    +from copy import deepcopy
    +
    +
     def merge(base, extra):
         """`base` with `extra` on top. Maps are merged key by key, and anything else is replaced."""
    -    merged = dict(base)
    +    merged = deepcopy(base)
         for key, value in extra.items():
             if isinstance(value, dict) and isinstance(merged.get(key), dict):
    -            merged[key].update(merge(merged[key], value))
    +            merged[key] = merge(merged[key], value)
             else:
    -            merged[key] = value
    +            merged[key] = deepcopy(value)
         return merged
