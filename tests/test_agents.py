import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax.agents import BestResponse, Deceptive, EpsilonGreedy, FixedPolicy, Softmax
from tests import brute_force, cases

BOTH_SHAPES = pytest.mark.parametrize(
    "problem", [brute_force.tiny_problem(0), brute_force.tiny_problem(1, per_action=True)], ids=["state", "action"]
)


def assert_plays(problem, agent, policy):
    truth = nc.solve(problem, agent)
    assert_allclose(truth.policy, policy, atol=1e-12)
    assert_allclose([truth.agent_values, truth.values], brute_force.expected_returns(problem, policy), atol=1e-11)


@BOTH_SHAPES
def test_softmax_follows_its_recursive_definition(problem):
    temperature = 0.7

    def weights(config, step, state):
        """exp(Q / temperature), in the user's units."""
        q = brute_force.rewards(problem, config)[0, state]
        if step + 1 < problem.horizon:
            later = [temperature * math.log(weights(config, step + 1, after).sum()) for after in range(3)]
            q = q + problem.transitions[config, state] @ later
        return np.exp(q / temperature) * problem.available[state]

    table = np.array([weights(*cell) for cell in np.ndindex(4, 3, 3)]).reshape(4, 3, 3, 2)
    assert_plays(problem, Softmax(temperature), table / table.sum(-1, keepdims=True))


@BOTH_SHAPES
def test_a_cold_softmax_earns_what_the_best_response_does(problem):
    assert_allclose(nc.solve(problem, Softmax(1e-9)).agent_values, nc.solve(problem).agent_values, atol=1e-7)


@BOTH_SHAPES
@pytest.mark.parametrize(("epsilon", "ties"), [(0, "first"), (0.3, "pessimistic"), (0.3, "optimistic"), (1, "first")])
def test_epsilon_greedy(problem, epsilon, ties):
    greedy = np.eye(2)[[brute_force.best_response(problem, config, ties)[0] for config in range(4)]]
    uniform = [row / row.sum() for row in problem.available]
    assert_plays(problem, EpsilonGreedy(epsilon, ties), (1 - epsilon) * greedy + epsilon * np.array(uniform))


@BOTH_SHAPES
@pytest.mark.parametrize("shape", [(4, 3, 3, 2), (3, 3, 2), (3, 2)])
def test_fixed_policy(problem, shape, tmp_path):
    table = np.random.default_rng(0).random(shape) * problem.available
    table /= table.sum(-1, keepdims=True)
    assert_plays(problem, FixedPolicy(table), np.broadcast_to(table, (4, 3, 3, 2)))
    np.save(tmp_path / "table.npy", table)
    assert_array_equal(FixedPolicy(tmp_path / "table.npy").table, table)


@pytest.mark.parametrize("per_action", [False, True])
def test_deceptive_matches_enumeration(per_action):
    deceived = 0
    for seed in range(15):
        problem, configs = brute_force.tiny_problem(seed, per_action), range(4)
        liking, honest = np.array([brute_force.best_response(problem, i, "pessimistic")[1:] for i in configs]).T
        floors = np.array([(brute_force.every_policy(problem, i)[1][1, :, 0] @ problem.initial).min() for i in configs])
        within_reach = [i for i in configs if honest[i] > np.delete(floors, i).max() + 1e-9]
        truth = nc.solve(problem, Deceptive())
        if not within_reach:
            assert_array_equal(truth.policy, nc.solve(problem).policy)
            continue
        target, otherwise = max(within_reach, key=lambda i: round(liking[i], 9)), honest.round(9).argmax()
        assert truth.best == target
        assert_allclose(truth.values, np.where(np.arange(4) == target, honest, floors), atol=1e-12)
        assert_allclose(
            [truth.agent_values, truth.values], brute_force.expected_returns(problem, truth.policy), 0, 1e-11
        )
        assert truth.agent_gain == pytest.approx(liking[target] - liking[otherwise], abs=1e-12)
        assert truth.configurator_loss == pytest.approx(honest[otherwise] - honest[target], abs=1e-12)
        deceived += target != otherwise
    assert deceived


def doors(chances, configurator_reward):
    """From state 0, action 0 reaches the agent's prize, state 1, with a chance per configuration."""
    transitions = np.zeros((len(chances), 3, 2, 3))
    transitions[..., 2] = 1
    transitions[:, 0, 0, 1:] = [[chance, 1 - chance] for chance in chances]
    reward = np.zeros((len(chances), 3, 2))
    reward[:, 0] = configurator_reward
    return nc.Problem.from_arrays(transitions, [0, 10, 0], reward, [1, 0, 0], 2)


def test_deceptive_settles_for_second_best_when_its_favourite_is_out_of_reach():
    # Configuration 0 pays the configurator 1, and it cannot be held below 2 in configuration 2.
    problem = doors([0.9, 0.5, 0.1], [[1, 0], [3, 0], [7, 2]])
    truth = nc.solve(problem, Deceptive())
    assert (nc.solve(problem).cooperative_best, nc.solve(problem).best, truth.best) == (0, 2, 1)
    assert_allclose(truth.values, [0, 3, 2], atol=1e-14)
    assert_allclose([truth.agent_gain, truth.configurator_loss], [5 - 1, 7 - 3])


def test_deceptive_is_honest_when_it_can_enforce_nothing():
    problem = doors([0.1, 0.9], [[2, 2], [2, 5]])
    truth = nc.solve(problem, Deceptive())
    assert_array_equal(truth.policy, nc.solve(problem).policy)
    assert (truth.agent_gain, truth.configurator_loss) == (0, 0)


def test_a_deceptive_agent_leads_a_learner_to_its_target():
    problem = next(p for p in map(cases.plain, range(20)) if nc.solve(p, Deceptive()).agent_gain > 0)
    truth, results = nc.solve(problem, Deceptive()), cases.simulate(problem, nc.AfOCL(), 2000, 4, agent=Deceptive())
    assert (results["choice"].isel(episode=-1) == truth.best).all()
    row = nc.summarize(results).loc["AfOCL"]
    assert (row["agent_gain"], row["configurator_loss"]) == (truth.agent_gain, truth.configurator_loss)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: BestResponse("pesimistic"), "ties must be one of .*did you mean 'pessimistic'"),
        (lambda: Deceptive("kind"), "ties must be one of"),
        (lambda: Softmax(0), "temperature must be above 0"),
        (lambda: Softmax(math.nan), "temperature must be a finite number"),
        (lambda: EpsilonGreedy(1.5), "epsilon must be a finite number from 0 to 1"),
        (lambda: FixedPolicy([0.5, 0.5]), "table must have shape"),
        (lambda: FixedPolicy([[1, 0], [0.5, 0.4]]), r"table\[s=1\] sums to 0.9"),
        (lambda: FixedPolicy(__file__), "not an .npy file"),
        (lambda: nc.solve(cases.plain(), FixedPolicy(np.eye(3))), r"table must have shape .*\(5, 3\)"),
        (lambda: nc.solve(cases.rich(), FixedPolicy(np.full((19, 3), 1 / 3))), "for an unavailable action"),
    ],
)
def test_bad_agents(make, message):
    with pytest.raises(ValueError, match=message):
        make()
