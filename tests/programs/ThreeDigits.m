function ThreeDigits(method, filename)
    lines = strsplit(fileread(filename), sprintf('\n'));
    start = str2double(lines{1});
    goal = str2double(lines{2});
    allowed = true(1, 1000);
    if numel(lines) > 2
        allowed(str2double(strsplit(lines{3}, ',')) + 1) = false;
    end
    values = (0:999)';
    digits = [floor(values / 100), mod(floor(values / 10), 10), mod(values, 10)];
    distance = sum(abs(digits - digits(goal + 1, :)), 2);

    depth = Inf;
    if method == 'I'
        depth = 0;
    end
    expanded = [];
    while true
        [route, expanded] = explore(method, start, allowed, digits, distance, depth, expanded);
        if method ~= 'I' || ~isempty(route) || numel(expanded) >= 1000
            break
        end
        depth = depth + 1;
    end
    if isempty(route)
        disp('No solution found.');
    else
        show(route);
    end
    show(expanded);
end

function show(states)
    text = sprintf('%03d,', states);
    disp(text(1:end - 1));
end

function [route, expanded] = explore(method, start, allowed, digits, distance, limit, expanded)
    % A row of the tree is a value, the digit last changed, the parent's row, and the depth.
    tree = [start, 4, 0, 0];
    fringe = 1;
    seen = false(1000, 4);
    powers = [100, 10, 1];
    route = [];
    while ~isempty(fringe) && numel(expanded) < 1000
        row = fringe(1);
        fringe = fringe(2:end);
        value = tree(row, 1);
        if seen(value + 1, tree(row, 2))
            continue
        end
        seen(value + 1, tree(row, 2)) = true;
        expanded(end + 1) = value;
        if distance(value + 1) == 0
            while row > 0
                route = [tree(row, 1), route];
                row = tree(row, 3);
            end
            return
        end
        children = [];
        for place = find((1:3) ~= tree(row, 2) & tree(row, 4) < limit)
            for step = [-1, 1]
                digit = digits(value + 1, place) + step;
                child = value + step * powers(place);
                if digit >= 0 && digit <= 9 && allowed(child + 1)
                    tree(end + 1, :) = [child, place, row, tree(row, 4) + 1];
                    children(end + 1) = size(tree, 1);
                end
            end
        end
        if method == 'B'
            fringe = [fringe, children];
        elseif method == 'D' || method == 'I'
            fringe = [children, fringe];
        elseif method == 'H'
            fringe = children(find(distance(tree(children, 1) + 1) < distance(value + 1), 1, 'last'));
        else
            fringe = [fliplr(children), fringe];
            [~, order] = sort(distance(tree(fringe, 1) + 1) + (method == 'A') * tree(fringe, 4));
            fringe = fringe(order);
        end
    end
end
