def heavy_ball(theta, gradient, batches, momentum):
    velocity = 0
    for batch, step_size in batches:
        velocity = momentum * velocity + gradient(theta, batch)
        theta = theta - step_size * velocity
        yield theta
