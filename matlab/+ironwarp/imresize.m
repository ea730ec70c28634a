function B = imresize(varargin)
%IMRESIZE Resize each plane of an array.
%   B = ironwarp.imresize(A, SCALE) has ceil(SCALE*size(A)) rows and columns, and the class of A, which is logical,
%   uint8, uint16, single or double.
%   B = ironwarp.imresize(A, [ROWS COLUMNS]) has that size. One may be NaN, to keep the aspect.
%   B = ironwarp.imresize(..., METHOD) uses 'bicubic' (the default; also 'cubic'), 'bilinear' (also 'triangle'),
%   'lanczos3', 'box' or 'nearest'. All but the last antialias as they shrink.
%
%   'Scale', 'OutputSize', 'Method'  The same by name. 'Scale' may have one number for each dimension.
%   'Antialiasing'                   Shrinking without it is offered only for 'nearest' and 'box'.
%
%   See also ironwarp.gpuArray.
ironwarp.internal.count_inputs('imresize', nargin, 2, Inf);
A = ironwarp.internal.operand(varargin{1}, 'A', true);
given = settings(varargin(2:end));
[shape, scale] = target(A.size(1:2), given);
method = regexprep(given.Method, {'^triangle$', '^cubic$'}, {'bilinear', 'bicubic'});
if ~isempty(given.Antialiasing) && any(strcmp(method, {'nearest', 'box'}))
    pair = {'nearest', 'box'};
    method = pair{1 + given.Antialiasing};
elseif isequal(given.Antialiasing, false) && any(scale < 1)
    error('ironwarp:unsupported', 'shrinking by ''%s'' without antialiasing is not offered', method);
end

resized = @(A) ironwarp.internal.wrap(ironwarp_mex('resize', A.data, shape, scale, method));
if strcmp(A.type, 'logical')
    levels = resized(ironwarp.internal.operand(ironwarp.internal.evaluate('255 * a', 'uint8', {A}), 'A'));
    B = ironwarp.internal.evaluate('a > 128', 'logical', {ironwarp.internal.operand(levels, 'A')});
else
    B = resized(A);
end
end

function given = settings(options)
given = struct('Scale', [], 'OutputSize', [], 'Method', 'bicubic', 'Antialiasing', []);
filters = {'nearest', 'box', 'bilinear', 'triangle', 'bicubic', 'cubic', 'lanczos3'};
if ~ironwarp.internal.is_text(options{1})
    names = {'Scale', 'OutputSize'};
    options = [names(1 + (numel(options{1}) ~= 1)), options];
    if mod(numel(options), 2) == 1 && ~strcmpi(options{3}, 'Antialiasing')
        options = [options(1:2), {'Method'}, options(3:end)];
    end
end
for i = 1:2:numel(options)
    name = ironwarp.internal.choose(options{i}, fieldnames(given)', 'an option');
    if i == numel(options)
        error('ironwarp:invalidArgument', 'the option ''%s'' has no value', name);
    elseif strcmp(name, 'Method')
        given.Method = ironwarp.internal.choose(options{i + 1}, filters, 'the method');
    else
        given.(name) = reshape(ironwarp.internal.numbers(options{i + 1}, name), 1, []);
    end
end
if numel(given.Antialiasing) > 1
    error('ironwarp:invalidArgument', 'Antialiasing must be true or false');
end
given.Antialiasing = given.Antialiasing ~= 0;
end

function [shape, scale] = target(from, given)
[shape, scale] = deal(given.OutputSize, given.Scale);
if isempty(shape) == isempty(scale)
    error('ironwarp:invalidArgument', 'give either a scale or an output size');
elseif isempty(shape)
    if numel(scale) > 2 || ~all(scale > 0 & isfinite(scale))
        error('ironwarp:invalidArgument', 'the scale must be one or two positive, finite numbers');
    end
    scale = [scale(1) scale(end)];
    shape = ceil(scale .* from);
elseif numel(shape) ~= 2 || all(isnan(shape)) || any(shape <= 0 | isinf(shape))
    error('ironwarp:invalidArgument', 'the output size must be two positive numbers, of which one may be NaN');
elseif any(isnan(shape))
    known = ~isnan(shape);
    shape(~known) = shape(known) * from(~known) / from(known);
    scale = [1 1] * shape(known) / from(known);
    shape = ceil(shape);
else
    shape = ceil(shape);
    scale = shape ./ from;
end
end
