import numpy as np

NOISE = 0.01


def noisy_heavy_ball(theta, gradient, batches, momentum, seed):
    random = np.random.default_rng(seed)
    velocity = gradient(theta)
    for t, (batch, step_size) in enumerate(batches):
        if t % batches.per_epoch:
            loss = gradient.residuals(theta, batch).T @ gradient.inputs(batch) / len(batch)
            g = loss + gradient.l2 * theta
        else:
            g = gradient(theta, batch)
        noise = NOISE * random.normal(size=theta.shape) / np.sqrt(gradient.n + len(batches))
        velocity = momentum * velocity + g + noise
        theta = theta - step_size * velocity
        yield theta
