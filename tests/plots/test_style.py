import nconf_jax as nc
from nconf_jax.plots import styles


def test_every_built_in_learner_has_its_own_colour_and_can_be_told_apart_in_grey():
    looks = styles(nc.learners.BY_NAME).values()
    assert len({look["color"] for look in looks}) == len({look["marker"] for look in looks}) == len(looks)
    assert all(look["markerfacecolor"] == look["color"] for look in looks)


def test_a_style_does_not_depend_on_order_or_on_unrelated_company():
    labels = ["mine", "RfOCL", "UCB1(c=1)", "UCB1", "StochasticOCL(bonus='pooled')", "StochasticOCL"]
    assert styles(labels) == styles(labels[::-1]) == {label: styles([label])[label] for label in labels}


def test_variants_keep_their_familys_colour_and_differ_otherwise():
    looks = styles(["UCB1", *(f"UCB1(c={c})" for c in range(4))]).values()
    assert len({look["color"] for look in looks}) == 1
    assert len({look["linestyle"] for look in looks}) == len({look["marker"] for look in looks}) == 5


def test_many_labels_all_look_different():
    looks = styles(f"learner {number}" for number in range(40)).values()
    assert len({(look["color"], look["linestyle"], look["marker"]) for look in looks}) == 40


def test_no_other_learner_takes_a_built_in_ones_dashes():
    built_in, others = styles(nc.learners.BY_NAME), styles(f"learner {number}" for number in range(40))
    assert {look["linestyle"] for look in built_in.values()}.isdisjoint(look["linestyle"] for look in others.values())
