function test_imresize()
assert(ironwarp.imresize([1 2; 3 4], 2, 'bilinear'), [4 5 7 8; 6 7 9 10; 10 11 13 14; 12 13 15 16] / 4, 1e-12);
assert_same(ironwarp.imresize(uint8([1 2 3 4]), [1 2], 'nearest'), uint8([2 4]));
assert_same(ironwarp.imresize(uint8([1 3 5 7]), [1 2], 'nearest', 'Antialiasing', true), uint8([2 6]));
assert_same(ironwarp.imresize([true false], 'Scale', [1 2]), [true true false false]);
assert(size(ironwarp.imresize(ones(10, 15, 3), [NaN 4])), [3 4 3]);
assert(size(imresize(ironwarp.gpuArray(ones(10, 15)), 0.25)), [3 4]);

cubic = @(x) (1.5 * x .^ 3 - 2.5 * x .^ 2 + 1) .* (x <= 1) + (-0.5 * x .^ 3 + 2.5 * x .^ 2 - 4 * x + 2) .* (1 < x & x <= 2);
kernels = {{}, 2, @(x) cubic(abs(x)); {'triangle'}, 1, @(x) max(1 - abs(x), 0); ...
    {'Method', 'lanczos3'}, 3, @(x) sinc(x) .* sinc(x / 3) .* (abs(x) < 3)};
for type = {'uint8', 'uint16', 'single', 'double'}
    for kernel = kernels'
        for by_size = [false true]
            A = noise([randi(30, 1, 2), pick([], 3)], type{1});
            from = [size(A, 1), size(A, 2)];
            target = 0.2 + 2 * rand;
            [scale, shape] = deal([target target], ceil(target * from));
            if by_size
                [target, shape] = deal(randi(40, 1, 2));
                scale = shape ./ from;
            end
            B = ironwarp.gather(ironwarp.imresize(pick(A, ironwarp.gpuArray(A)), target, kernel{1}{:}));
            down = weights(from(1), shape(1), scale(1), kernel{2:3});
            across = weights(from(2), shape(2), scale(2), kernel{2:3});
            assert(class(B), type{1});
            for plane = 1:size(A, 3)
                check_plane(B(:, :, plane), A(:, :, plane), down, across, scale(1) <= scale(2));
            end
        end
    end
end

assert_fails(@() ironwarp.imresize(1, 0), 'invalidArgument', 'positive');
assert_fails(@() ironwarp.imresize(1, [NaN NaN]), 'invalidArgument', 'NaN');
assert_fails(@() ironwarp.imresize(1, [1 1e10]), 'tooLarge', '2^30');
assert_fails(@() ironwarp.imresize([], 2), 'invalidArgument', 'empty');
assert_fails(@() ironwarp.imresize(1, 2, 'lanczos2'), 'invalidArgument', 'lanczos3');
assert_fails(@() ironwarp.imresize(ones(4), 0.5, 'Antialiasing', false), 'unsupported', 'antialiasing');
end

function matrix = weights(from, to, scale, radius, kernel)
% MATLAB's definition: a kernel that widens as the image shrinks, on the image and its mirror images.
shrink = min(scale, 1);
mirrored = [1:from, from:-1:1];
matrix = zeros(to, from);
for output = 1:to
    centre = output / scale + (1 - 1 / scale) / 2;
    places = floor(centre - radius / shrink):ceil(centre + radius / shrink);
    row = kernel(shrink * (centre - places));
    matrix(output, :) = accumarray(mirrored(mod(places - 1, 2 * from) + 1)', row' / sum(row), [from 1]);
end
end

function check_plane(B, A, down, across, is_down_first)
% uint8 is rounded between the passes. Where that is a tie, either level will do.
between = @(X) X;
bound = struct('uint8', 2, 'uint16', 1, 'single', 1e-3, 'double', 1e-10).(class(A));
if isa(A, 'uint8')
    between = @(X) double(uint8(X));
end
if is_down_first
    exact = between(down * double(A)) * across';
else
    exact = down * between(double(A) * across');
end
if isinteger(A)
    exact = min(max(exact, 0), double(intmax(class(A))));
end
assert(double(B), exact, bound);
end
