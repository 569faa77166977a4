"""On a slippery lake, planning and Q-learning beat heading for the goal; the training seed is the unit."""

import foldwise as fw

RIGHT, DOWN = 2, 1
agents = {
    "policy_iteration": "policy_iteration",
    "q_learning": "q_learning",
    "head_for_the_goal": lambda state: DOWN if state < 12 else RIGHT,
}
result = fw.rollout("FrozenLake-v1", agents, runs=6)
print(result)

measured = result.standings.models["policy_iteration"]["mean_return"]
assert measured.low < result.fields["computed_return"]["policy_iteration"] < measured.high
assert "head_for_the_goal" not in result.tied
