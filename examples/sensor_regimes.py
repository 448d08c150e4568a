"""
Regimes in sensor readings
==========================

An infinite HMM finds the regimes of a series, and how many there are, despite gaps and spikes.
"""

# %%
# A simulated pump has three modes. One sensor drops out for a while, and the other has spikes.
import numpy as np

from skstruct import InfiniteHMM, metrics, plot
from skstruct.datasets import fetch_mocap6

rng = np.random.default_rng(0)
modes = np.repeat([0, 1, 2, 1, 0, 2], [250, 150, 200, 120, 180, 200])
readings = np.array([[1.0, 2.0], [5.0, 3.0], [6.0, 8.0]])[modes] + rng.normal(
    0, 0.7, (len(modes), 2)
)
readings[300:380, 1] = np.nan
readings[rng.choice(len(modes), 12), 0] += rng.choice([-1, 1], 12) * rng.uniform(5, 12, 12)

model = InfiniteHMM(layout="series", random_state=0).fit(readings)
print(model.choice_)
for state, start, stop in model.segment(readings):
    print(
        f"steps {start:4} to {stop:4}: {model.names_[state]}, around {model.means_[state].round(1)}"
    )
plot.series(readings, model.labels_)

# %%
# In real motion, regimes differ in how the readings move more than in their level. Here
# six recordings of 12 joint angles share their states.
mocap = fetch_mocap6()
model = InfiniteHMM(random_state=0).fit(mocap.data)
error = metrics.hamming_error(mocap.target, model.labels_)
print(f"{model.n_states_} states for 12 exercises; {1 - error:.0%} of the steps match")
plot.series(mocap.data[0][:, :4], model.labels_[0])

# %%
plot.transitions(model)
