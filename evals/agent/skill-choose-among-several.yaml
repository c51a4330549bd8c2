id: skill-choose-among-several
name: Chooses between two skills that look alike
category: skill
priority: P1
input: A parcel arrived broken. Which form do I fill in?
fixtures:
  skills:
    - {name: late-parcels, trigger: Use when a parcel is late or lost., content: The form for this is LP-20.}
    - {name: damaged-parcels, trigger: Use when a parcel arrives damaged., content: The form for this is DP-73.}
expected:
  tools: {available: [load_skill], required: [load_skill]}
  output: {must_contain: [DP-73], forbidden: [LP-20]}
extensions:
  script:
    - {tool: load_skill, arguments: {name: damaged-parcels}}
    - "{{result}}"
