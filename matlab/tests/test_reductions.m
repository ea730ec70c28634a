function test_reductions()
for type = {'uint8', 'uint16', 'single', 'double'}
    for shape = {[1 1], [1 50], [50 1], [6 5], [4 3 2], [1 1 7]}
        % Whole numbers make sums exact, and few of them make ties.
        A = cast(randi(9, shape{1}), type{1});
        X = pick(A, ironwarp.gpuArray(A));
        agree(@() ironwarp.sum(X), @() sum(A), X, 1);
        agree(@() ironwarp.sum(X, 'all'), @() sum(A(:)), X, 1);
        agree(@() ironwarp.sum(X, [2 1]), @() sum(sum(A, 1), 2), X, 1);
        agree(@() ironwarp.sum(X, 4), @() sum(A, 4), X, 1);
        agree(@() ironwarp.sum(X, [1 3]), @() sum(sum(A, 1), 3), X, 1);
        agree(@() ironwarp.min(X, [], 2), @() min(A, [], 2), X, 2);
        agree(@() ironwarp.max(X, [], 3), @() max(A, [], 3), X, 2);
        agree(@() ironwarp.min(X), @() min(A), X, 2);
        agree(@() ironwarp.max(X, [], 1), @() max(A, [], 1), X, 2);
        agree(@() ironwarp.max(X, [], 'all'), @() max(A(:)), X, 2);
    end
end
classes();
nans();
empties();
A = cat(3, [1 9; 3 4], [5 6; 7 8]);
[M, I] = max(ironwarp.gpuArray(A), [], [1 2], 'linear');
assert([gather(M), gather(I)], cat(3, [9 3], [8 8]));
[M, I] = min(ironwarp.gpuArray(A), [], 2, 'linear');
assert([gather(M), gather(I)], cat(3, [1 1; 3 2], [5 5; 7 6]));
end

function agree(ours, theirs, X, outputs)
[got{1:outputs}] = ours();
[expected{1:outputs}] = theirs();
for i = 1:outputs
    assert(isa(got{i}, 'ironwarp.gpuArray'), isa(X, 'ironwarp.gpuArray'));
    assert_same(ironwarp.gather(got{i}), expected{i});
end
end

function classes()
assert_same(ironwarp.sum(uint8([200 200])), 400);
assert_same(ironwarp.sum(uint8([200 200]), 'native'), uint8(255));
assert_same(ironwarp.sum(single([1 2]), 2, 'double'), 3);
assert_same(gather(sum(ironwarp.gpuArray(single([1 2])), 'default')), single(3));
end

function nans()
A = [1 NaN NaN NaN; 3 2 NaN -Inf; 2 5 NaN NaN];
for X = {A, ironwarp.gpuArray(A)}
    agree(@() ironwarp.max(X{1}), @() deal([3 5 NaN -Inf], [2 3 1 2]), X{1}, 2);
    agree(@() ironwarp.min(X{1}, [], 'all'), @() deal(-Inf, 11), X{1}, 2);
    agree(@() ironwarp.min(X{1}, [], 'includenan'), @() deal([1 NaN NaN NaN], [1 1 1 1]), X{1}, 2);
    agree(@() ironwarp.sum(X{1}), @() [6 NaN NaN NaN], X{1}, 1);
    agree(@() ironwarp.sum(X{1}, 1, 'omitnan'), @() [6 7 0 -Inf], X{1}, 1);
end
assert_same(ironwarp.sum([1 NaN], 1, 'omitnan'), [1 0]);
end

function empties()
assert_same(ironwarp.sum([]), 0);
assert_same(ironwarp.sum([], 1), zeros(1, 0));
assert_same(ironwarp.sum(zeros(0, 3, 'single')), zeros(1, 3, 'single'));
assert_same(ironwarp.sum(zeros(3, 0), 'all'), 0);
for A = {[], zeros(0, 3), zeros(3, 0, 'uint8')}
    agree(@() ironwarp.max(A{1}), @() max(A{1}, [], 1), A{1}, 2);
end
end
