"""Makes up realistic, distinct data for a workflow. One seed always gives the same data.

data = Ordinary(workflow, loader, now)
scenario = data.scenario(seed=1)
for place in places_in(scenario, data.demands):
    for value in data.maker(seed=2).alternatives(place.name, place.value, place.demand):
        play(with_value(scenario, place.path, value))
"""
