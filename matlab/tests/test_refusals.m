function test_refusals()
types();
options();
shapes();
gateway();
assert(ironwarp.sum(1:4), 10);
end

function types()
calls = {@(A) ironwarp.imgaussfilt(A), @(A) ironwarp.imfilter(A, 1), @(A) ironwarp.add(1, A), ...
    @(A) ironwarp.scale(A, 2), @(A) ironwarp.sum(A), @(A) ironwarp.min(A), @(A) ironwarp.gpuArray(A)};
bad = {int16(1), 'int16'; uint64(1), 'uint64'; true, 'logical'; 'a', 'char'; {1}, 'cell'; struct(), 'struct'
    @sin, 'function_handle'; 1i, 'complex'; speye(2), 'sparse'; containers.Map(), 'Map'};
for call = calls
    for i = 1:size(bad, 1)
        assert_fails(@() call{1}(bad{i, 1}), 'invalidType', bad{i, 2});
    end
end
assert_fails(@() ironwarp.imfilter(1, 'h'), 'invalidType', 'h must be numeric');
assert_fails(@() ironwarp.imfilter(1, 1i), 'invalidType', 'h must be real');
assert_fails(@() ironwarp.add(uint8([1 2]), uint16([1 2])), 'invalidType', 'uint8 with uint16');
assert_fails(@() ironwarp.add(uint8([1 2]), [1 2]), 'invalidType', 'uint8 with double');
end

function options()
A = magic(4);
for name = {'imgaussfilt', 'imfilter', 'add', 'scale', 'sum', 'min', 'max', 'gather'}
    assert_fails(str2func(['@() ironwarp.' name{1} '()']), 'invalidArgument', 'too few');
end
assert_fails(@() ironwarp.add(1, 2, 3), 'invalidArgument', 'too many');
for sigma = {0, -1, NaN, Inf, [], [1 2 3]}
    assert_fails(@() ironwarp.imgaussfilt(A, sigma{1}), 'invalidArgument', 'sigma');
end
for taps = {4, 0, 2.5, [3 2], [3 3 3]}
    assert_fails(@() ironwarp.imgaussfilt(A, 1, 'FilterSize', taps{1}), 'invalidArgument', 'FilterSize');
end
assert_fails(@() ironwarp.imgaussfilt(A, 1e300), 'tooLarge', 'limit');
assert_fails(@() ironwarp.imgaussfilt(A, 1, 'FilterSize'), 'invalidArgument', 'no value');
assert_fails(@() ironwarp.imgaussfilt(A, 1, 'Filter', 3), 'invalidArgument', 'not ''Filter''');
assert_fails(@() ironwarp.imgaussfilt(A, 1, 3, 3), 'invalidArgument', 'not this double');
assert_fails(@() ironwarp.imgaussfilt(A, 1, 'Padding', '%s%n'), 'invalidArgument', 'not ''%s%n''');
assert_fails(@() ironwarp.imgaussfilt(A, 1, 'FilterDomain', 'time'), 'invalidArgument', 'spatial');
assert_fails(@() ironwarp.imfilter(A, 1, 'valid'), 'invalidArgument', 'not ''valid''');
assert_fails(@() ironwarp.imfilter(A, 1, [1 2]), 'invalidArgument', 'one number');
assert_fails(@() ironwarp.imfilter(A, 1, NaN), 'unsupported', 'NaN');
assert_fails(@() ironwarp.sum(A, 0), 'invalidArgument', 'positive');
assert_fails(@() ironwarp.sum(A, [1 1]), 'invalidArgument', 'twice');
assert_fails(@() ironwarp.sum(A, 1, 'all'), 'invalidArgument', 'conflicts');
assert_fails(@() ironwarp.max(A, [], 'native'), 'invalidArgument', 'not ''native''');
assert_fails(@() ironwarp.max(A, 2), 'unsupported', 'max(A, B)');
assert_fails(@() index_of_max(A, [], [1 2]), 'invalidArgument', 'linear');
assert_fails(@() ironwarp.device('%s%n'), 'invalidArgument', '`%s%n` is no device');
assert_fails(@() ironwarp.device(0), 'invalidArgument', 'text');
assert_fails(@() ironwarp.device('gpu:99'), 'noGpu', ' ');
end

function I = index_of_max(varargin)
[~, I] = ironwarp.max(varargin{:});
end

function shapes()
A = magic(4);
G = ironwarp.gpuArray(A);
assert_fails(@() ironwarp.imfilter(A, []), 'invalidArgument', 'at least one weight');
assert_fails(@() ironwarp.imfilter(A, [1 NaN]), 'invalidArgument', 'finite');
assert_fails(@() ironwarp.imfilter(A, ones(2, 2, 2)), 'unsupported', '3 dimensions');
assert_fails(@() ironwarp.imfilter(G, ones(256, 2)), 'tooLarge', '256x2');
assert_fails(@() ironwarp.imfilter([], 1, 'full'), 'unsupported', 'empty');
assert_fails(@() G + ones(2, 8), 'mismatch', '[4 4] and [2 8]');
assert_fails(@() G * G, 'unsupported', 'scalar');
assert_fails(@() G(1), 'unsupported', 'indexed');
assert_fails(@() subsasgn(G, substruct('()', {1}), 0), 'unsupported', 'changed');
assert_fails(@() horzcat(G, G), 'unsupported', 'concatenated');
assert_fails(@() G', 'unsupported', 'transposed');
assert_fails(@() isequal(G, A), 'unsupported', 'compared');
end

function gateway()
% The MEX file is on the path too. Each good call has each argument in turn replaced by each odd value.
operand = ironwarp.internal.operand(ironwarp.gpuArray(magic(3)), 'G');
id = operand.data;
calls = {{'upload', 1}, {'beside', 1, id}, {'gather', id}, {'calc', 'a + b', {id, 1}, {9, 1}, 'single', [3 3], 9}, ...
    {'cumsum', id, [3 3 1], 1}, ...
    {'gaussian', ones(3), [1 1], [1 1], 0}, {'correlate', ones(3), ones(2), 'circular', 'full'}, ...
    {'order', id, ones(2, 'uint8'), [0 1], 3, 'symmetric'}, {'resize', id, [2 6], [0.5 2], 'box'}};
odd = {[], -1, NaN, [1e300 0.5], 'text', ['ab'; 'cd'], {}, struct(), @sin, 1i, speye(2), true, uint64(5), ...
    uint64([]), ones(2, 2, 2)};
for call = calls
    result = ironwarp.internal.wrap(ironwarp_mex(call{1}{:}));
    assert_fails(@() ironwarp_mex(call{1}{1:end - 1}), 'invalidArgument', 'inputs');
    for position = 1:numel(call{1})
        refused = 0;
        for value = odd
            inputs = call{1};
            inputs(position) = value;
            try
                result = ironwarp.internal.wrap(ironwarp_mex(inputs{:}));
            catch failure
                assert(strncmp(failure.identifier, 'ironwarp:', 9), '%s: %s', call{1}{1}, failure.message);
                refused = refused + 1;
            end
        end
        assert(refused >= 9);
    end
end
assert_fails(@() ironwarp_mex(), 'invalidArgument', 'no command');
end
