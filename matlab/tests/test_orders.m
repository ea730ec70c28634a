function test_orders()
% medfilt2, imdilate and imerode.
% While octave-image is loaded, Octave takes ironwarp.imdilate for that package's imdilate.
if ~isempty(pkg('list', 'image'))
    pkg('unload', 'image');
end
assert_same(ironwarp.medfilt2(magic(3)), [0 3 0; 3 5 2; 0 3 0]);
assert_same(ironwarp.medfilt2(uint8([1 2 9]), [1 2]), uint8([1 5 4]));
assert_same(ironwarp.medfilt2([1 2 9], [1 2], 'indexed'), [1.5 5.5 5]);
assert_same(ironwarp.medfilt2([1 NaN 3 4 5], 'symmetric', [1 3]), [NaN NaN NaN 4 5]);
assert_same(ironwarp.imdilate(logical([0 0 1 0 0]), [1 1 0]), logical([0 1 1 0 0]));
assert_same(ironwarp.imerode(logical([1 1 0 1 1]), [1 0 0]), logical([1 1 1 0 1]));
assert_same(gather(imdilate(ironwarp.gpuArray([-3 -1 -2]) > -2, [1 1])), logical([0 1 1]));
assert_same(ironwarp.imerode(zeros(0, 3), 1), zeros(0, 3));

for type = {'uint8', 'uint16', 'single', 'double'}
    for turn = 1:6
        A = noise([randi(20, 1, 2), pick([], 3, [4 2])], type{1});
        places = rand([randi(6, 1, 2), pick([], 3)]) < pick(0.6, 1);
        places(1) = true;
        G = pick(A, ironwarp.gpuArray(A));
        assert_same(ironwarp.gather(ironwarp.imerode(G, places)), extreme(A, places, 1, @min, Inf));
        assert_same(ironwarp.gather(ironwarp.imdilate(G, places)), extreme(A, places, -1, @max, -Inf));
    end
end

assert_fails(@() ironwarp.medfilt2(ones(3, 3, 3)), 'invalidArgument', 'matrix');
assert_fails(@() ironwarp.medfilt2(1, [0 3]), 'invalidArgument', 'at least 1');
assert_fails(@() ironwarp.medfilt2(1, [1e9 3]), 'tooLarge', '101');
assert_fails(@() ironwarp.imdilate(1, zeros(3)), 'invalidArgument', 'empty');
assert_fails(@() ironwarp.imdilate(1, [1 2]), 'invalidArgument', 'zeros and ones');
assert_fails(@() ironwarp.imerode(1, ones(102, 1)), 'tooLarge', '101');
assert_fails(@() ironwarp.imerode(1, 1, 'full'), 'unsupported', 'full');
against_octave_image();
end

function B = extreme(A, places, direction, better, beyond)
B = cast(beyond * ones(size(A)), class(A));
lengths = [size(A, 1), size(A, 2), size(A, 3)];
centre = floor(([size(places, 1), size(places, 2), size(places, 3)] + 1) / 2);
for index = find(places(:))'
    [i, j, k] = ind2sub(size(places), index);
    offset = direction * ([i j k] - centre);
    to = arrayfun(@(d) max(1, 1 - offset(d)):min(lengths(d), lengths(d) - offset(d)), 1:3, 'UniformOutput', false);
    B(to{:}, :) = better(B(to{:}, :), A(to{1} + offset(1), to{2} + offset(2), to{3} + offset(3), :));
end
end

function against_octave_image()
if isempty(pkg('list', 'image'))
    disp('skipped: the comparison with medfilt2 and imdilate, because the octave-image package is missing');
    return
end
pkg('load', 'image');
for type = {'uint8', 'double'}
    A = noise([19 23], type{1});
    assert_same(ironwarp.medfilt2(A), medfilt2(A));
    assert_same(ironwarp.medfilt2(A, [5 9], 'symmetric'), medfilt2(A, [5 9], 'symmetric'));
    for element = {strel('disk', 3, 0), [1 0; 1 1; 0 1; 0 1]}
        assert_same(gather(imdilate(ironwarp.gpuArray(A), element{1})), imdilate(A, element{1}));
        assert_same(ironwarp.imerode(A, element{1}), imerode(A, element{1}));
    end
end
end
